"""UAMM (Ning et al.): a micro model of full masks and a macro model of scribbles that teach each other."""
