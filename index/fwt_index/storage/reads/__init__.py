"""What can be read from one commit, with a module for each subject."""
