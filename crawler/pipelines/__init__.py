"""The item pipelines, in order: LSOD, ensemble, screening, RAP, selection; and the commit."""
