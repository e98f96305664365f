"""Each layer's frames as files, with the item files that ABX tools read."""
