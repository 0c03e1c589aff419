"""Finished tools on the library: the command line, the classifier, and recipes that train one."""
