"""Station and weather tables, from files as people save them."""
