"""The science of SigAtlas: read mutations, count them into catalogues, and fit signatures."""
