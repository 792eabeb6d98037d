"""Many cameras from one file: the file itself, and fitting and scoring their archives."""
