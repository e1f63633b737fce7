"""Files of genotypes: VCF, HapMap and PLINK. Each is read a batch of markers at a time."""
