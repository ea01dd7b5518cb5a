"""What the fixtures in conftest.py are made of. It needs only pytest."""
