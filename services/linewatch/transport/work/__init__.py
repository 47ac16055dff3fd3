"""A frame on its way through the stages, from one message to the next."""
