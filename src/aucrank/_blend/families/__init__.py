"""One file for each kind of family. Its function `families(context)` yields those that suit the sample."""
