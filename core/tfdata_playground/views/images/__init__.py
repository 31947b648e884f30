"""Images: pictures through the chain's stages and epochs."""
