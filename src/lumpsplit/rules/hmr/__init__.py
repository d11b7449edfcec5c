"""XTT2 models in HMR, the notation that the HeaRTDroid engine reads."""
