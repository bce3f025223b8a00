"""The default agent: message passing prices every link, once a step."""
