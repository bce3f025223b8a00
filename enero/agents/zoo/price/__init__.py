"""Message passing prices every link, once a step."""
