from pkgx.protocols.prober import rejudge_round

__all__ = ["rejudge_round"]
