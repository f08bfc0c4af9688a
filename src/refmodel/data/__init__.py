"""From files to checked flights, condition indicators, bins and folds."""
