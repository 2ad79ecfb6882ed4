"""Face presentation attack detection."""
