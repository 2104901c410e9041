"""The item pipelines, in order: LSOD, ensemble, teacher, screening, RAP, selection."""
