"""The extractive question-answering model behind `judge: reader`."""
