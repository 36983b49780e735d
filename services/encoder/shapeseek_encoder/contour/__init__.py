"""The contour channel: line drawings, PCA-DAISY descriptors and Fisher vectors."""
