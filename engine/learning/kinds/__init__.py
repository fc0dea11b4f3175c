"""One module per learner, named by its word. Each defines `KIND`, and imports its library only to fit."""
