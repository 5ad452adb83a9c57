"""What a library gives to people and other programs: table files, a notebook's HTML and pictures with words."""
