# Prints the seconds that MutationalPatterns takes.
#   Rscript peer.R fit CATALOGUE SIGNATURES
#   Rscript peer.R read|indels GENOME_FOLDER WARM_UP_VCF VCF OUT
suppressMessages({
  library(MutationalPatterns)
  library(BSgenome)
})
arguments <- commandArgs(trailingOnly = TRUE)
elapsed <- function(work) system.time(suppressWarnings(suppressMessages(work)))[["elapsed"]]
read_matrix <- function(path) as.matrix(read.delim(path, row.names = 1, check.names = FALSE))

if (arguments[1] == "fit") {
  counts <- read_matrix(arguments[2])
  signatures <- read_matrix(arguments[3])
  fit <- function(n) {
    fit_to_signatures_bootstrapped(counts, signatures, n, method = "regular", verbose = FALSE)
  }
  warm_up <- elapsed(fit(2))
  cat(elapsed(fit(100)))
} else {
  genome <- BSgenome(
    organism = "Homo sapiens", common_name = "Human", genome = "simulated", provider = "none",
    release_date = "none", source_url = "none", seqnames = NULL, circ_seqs = character(0),
    mseqnames = character(0), seqs_pkgname = "simulated", seqs_dirpath = arguments[2]
  )
  count <- function(path) {
    type <- if (arguments[1] == "indels") "indel" else "snv"
    variants <- read_vcfs_as_granges(
      path, "tumour", genome, group = "none", type = type, change_seqnames = FALSE
    )
    if (type == "snv") return(mut_matrix(variants, genome))
    count_indel_contexts(get_indel_context(variants, genome))
  }
  warm_up <- elapsed(count(arguments[3]))
  seconds <- elapsed(counts <- count(arguments[4]))
  write.table(counts, arguments[5], sep = "\t", quote = FALSE)
  cat(seconds)
}
