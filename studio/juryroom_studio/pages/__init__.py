"""A folder for each page. The file with the folder's name is the page."""
