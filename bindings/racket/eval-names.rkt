#lang racket/base
;; Keeps the local functions of eval'd S-expressions from being inlined. Such code has no source
;; lines, so once a function is inlined nothing is left to tell it by. Assigning a function to itself
;; stops that and changes nothing else. Loops (named lets) and code read from files stay as they are.

(provide keep-eval-names!)

(define (symbols-in datum [symbols (make-hasheq)])
  (cond [(symbol? datum) (hash-set! symbols datum #t)]
        [(pair? datum) (symbols-in (cdr datum) (symbols-in (car datum) symbols))])
  symbols)

(define (headed-by? stx . heads)
  (define form (syntax-e stx))
  (and (pair? form) (identifier? (car form))
       (ormap (lambda (head) (free-identifier=? (car form) head)) heads)))

;; The name in the clause [(name) (lambda ...)], if the user wrote it; else #f.
(define (function-bound-by clause symbols)
  (define parts (syntax->list clause))
  (define names (syntax->list (car parts)))
  (and (= (length names) 1)
       (headed-by? (cadr parts) (quote-syntax #%plain-lambda) (quote-syntax case-lambda))
       (hash-ref symbols (syntax-e (car names)) #f)
       (car names)))

;; `stx` is fully expanded.
(define (pin-functions stx symbols)
  (define (again part) (pin-functions part symbols))
  (define parts (syntax->list stx))
  (cond [(or (not parts) (null? parts)
             (headed-by? stx (quote-syntax quote) (quote-syntax quote-syntax)
                         (quote-syntax define-syntaxes) (quote-syntax begin-for-syntax)))
         stx]
        [(and (headed-by? stx (quote-syntax let-values) (quote-syntax letrec-values))
              (not (identifier? (caddr parts)))) ; which a named let's body is
         (define pins
           (for*/list ([clause (in-list (syntax->list (cadr parts)))]
                       [name (in-value (function-bound-by clause symbols))]
                       #:when name)
             (datum->syntax (quote-syntax here) (list (quote-syntax set!) name name))))
         (datum->syntax stx (list* (car parts) (again (cadr parts))
                                   (append pins (map again (cddr parts))))
                        stx stx)]
        [else (datum->syntax stx (map again parts) stx stx)]))

(define (may-have-local-functions? symbols)
  (and (zero? (namespace-base-phase))
       (ormap (lambda (word) (hash-ref symbols word #f)) '(define lambda λ))
       (not (ormap (lambda (word) (hash-ref symbols word #f)) '(module require #%require)))))

(define (keep-eval-names!)
  (define compile (current-compile))
  (current-compile
   (lambda (stx is-for-eval?)
     (define symbols (and is-for-eval? (syntax? stx) (not (syntax-source stx))
                          (symbols-in (syntax->datum stx))))
     (compile (if (and symbols (may-have-local-functions? symbols))
                  (pin-functions (expand-syntax stx) symbols)
                  stx)
              is-for-eval?))))
