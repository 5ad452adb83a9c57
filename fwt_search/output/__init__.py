"""What a library gives to people and other programs: text, table files, a notebook's HTML and pictures with words."""
