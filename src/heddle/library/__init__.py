"""Operations that are written as Heddle kernels."""

from heddle.library.attention.api import paged_attention, write_kv
from heddle.library.matmul.api import gemm, write_gemm
from heddle.library.paging.cache import KVCache
from heddle.library.paging.errors import PagingError, PoolFullError
from heddle.library.paging.free_list import FreeList
from heddle.library.paging.pool import BlockPool

__all__ = [
    "BlockPool",
    "FreeList",
    "KVCache",
    "PagingError",
    "PoolFullError",
    "gemm",
    "paged_attention",
    "write_gemm",
    "write_kv",
]
