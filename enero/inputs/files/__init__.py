"""One reader for each format. A reader turns bytes into `records`, and assumes nothing."""
