"""From a file, an example or a simulation to the samples that are fitted."""
