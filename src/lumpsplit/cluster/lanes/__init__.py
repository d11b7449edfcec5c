"""Find the lanes of a road in vehicle traces, after section 6 of the COP-KMeans paper."""
