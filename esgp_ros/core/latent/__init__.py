"""Regression through a latent input (Pfingsten, Kuss and Rasmussen 2006)."""
