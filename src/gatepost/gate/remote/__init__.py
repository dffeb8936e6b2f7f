"""A gate whose store is a server. Calls are still read and vetted here, and their arguments stay here."""
