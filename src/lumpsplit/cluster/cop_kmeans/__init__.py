"""COP-KMeans: k-means that keeps some pairs of rows together and others apart."""
