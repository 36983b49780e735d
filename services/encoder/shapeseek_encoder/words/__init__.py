"""The words channel: DSP-SIFT features of every view, quantised by two codebooks."""
