read=None
