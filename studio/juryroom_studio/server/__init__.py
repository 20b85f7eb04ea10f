"""What stands between a browser and the pages: the login, the certificate and the cookies."""
