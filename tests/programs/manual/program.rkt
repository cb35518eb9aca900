#lang racket/base
(for/fold ([sum 0]) ([i (in-range 20000000)]) (+ sum i))
