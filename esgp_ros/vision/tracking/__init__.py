"""Following markers from one stereo pair to the next."""
