"""MURIEL as published (Shen 2005): pattern detection, record detection and ranking, and no other candidates."""
