"""One file a method, each giving a conditional quantile function."""
