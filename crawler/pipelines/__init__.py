"""The item pipelines, in order: objects, topic, screening, augmentation, selection."""
