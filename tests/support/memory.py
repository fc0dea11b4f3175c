import tracemalloc


def peak_bytes(function, *arguments, **options):
    """The lesser of two runs: one may pay for an import, or for the interpreter's own tables growing by megabytes."""
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        function(*arguments, **options)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return min(peaks)
