#lang racket/base
;; Two local functions that exist only in eval'd code, one of which feeds the garbage collector, and
;; one without a name. It prints its own measure of each.
(define (report name thunk)
  (define (clock) (- (current-process-milliseconds) (current-gc-milliseconds)))
  (define start (clock))
  (thunk)
  (printf "~a ~a\n" name (/ (- (clock) start) 1000.0)))

(define-namespace-anchor anchor)
(eval '(let ()
         (define (hoard n) (for/list ([i (in-range n)]) (make-vector 8 i)))
         (define (mix n) (for/fold ([sum 0]) ([i (in-range n)]) (modulo (+ (* sum 31) i) 1000003)))
         (report 'hoard (lambda () (for ([round 4]) (hoard 400000))))
         (report 'mix (lambda () (mix 40000000)))
         (report 'nameless (lambda () (for/fold ([sum 0]) ([i (in-range 30000000)])
                                        (modulo (+ (* sum 33) i) 999983)))))
      (namespace-anchor->namespace anchor))
(printf "collection ~a\n" (/ (current-gc-milliseconds) 1000.0))
(list 'printed (vector-ref (current-command-line-arguments) 0))
(exit 3)
