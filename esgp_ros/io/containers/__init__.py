"""Files that hold named arrays or worksheets, each read by its own library."""
