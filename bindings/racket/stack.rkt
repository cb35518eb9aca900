#lang racket/base
;; A thread's whole stack, read from Racket CS's own continuation.
;;
;; continuation-mark-set->context leaves out code that has neither name nor source, and calls the
;; innermost frame "body of" its module. It serves only where the continuation cannot be found.

(require ffi/unsafe/vm)

(provide (struct-out frame) thread-stack threads-of)

(struct frame (name file line) #:transparent)

(define deepest 10000)

(define-syntax-rule (define-in-vm name expression)
  (define name (with-handlers ([(lambda (anything) #t) (lambda (anything) #f)])
                 (vm-eval 'expression))))

(define-in-vm record-fields
  (lambda (record)
    (let loop ([type (record-rtd record)])
      (if type
          (append (map (lambda (index) ((record-accessor type index) record))
                       (iota (vector-length (record-type-field-indices type))))
                  (loop (record-type-parent type)))
          '()))))

;; A thread holds an engine: a procedure of no arguments or three. With none, it gives the pieces
;; of the thread's continuation. Returns the code of each frame, outermost first; or #f.
(define-in-vm thread-codes
  (lambda (thread fields-of most)
    (define (engine? value)
      (and (($primitive procedure?) value) (eqv? (($primitive procedure-arity-mask) value) #b1001)))
    (define (walk k top codes count then)
      (if (or (not k) (eq? k ($primitive $null-continuation)) (>= count most))
          (then codes count)
          (let ([code (if top
                          (($primitive $continuation-stack-return-code) k top)
                          (($primitive $continuation-return-code) k))]
                [below (if top
                           (- top (($primitive $continuation-stack-return-frame-words) k top))
                           (- (($primitive $continuation-stack-clength) k)
                              (($primitive $continuation-return-frame-words) k)))])
            (walk (if (> below 0) k (($primitive $continuation-link) k)) (and (> below 0) below)
                  (cons code codes) (+ count 1) then))))
    (with-interrupts-disabled
     (let ([engine (find engine? (fields-of thread))])
       (and engine
            (let next ([pieces (engine)] [codes '()] [count 0])
              (if (pair? pieces)
                  (walk (find ($primitive $continuation?) (fields-of (car pieces))) #f codes count
                        (lambda (codes count) (next (cdr pieces) codes count)))
                  codes)))))))

;; Its name, whether it is Racket's own, its file and its line.
(define-in-vm describe-code
  (lambda (code)
    (let ([source ((inspect/object code) 'source-object)])
      (values (($primitive $code-name) code)
              (> (($primitive $generation) code) (collect-maximum-generation))
              (and source (source-file-descriptor-path (source-object-sfd source)))
              (and source (source-object-line source))))))

(define (marker name) (frame name "" 0))
(define eval-frame (marker "[eval]"))
(define runtime-frame (marker "[Racket]"))

(struct builtin frame ())

;; A function defined by an S-expression takes its source from the `define` macro.
(define (make-frame name source line)
  (define file (format "~a" (if (srcloc? source) (srcloc-source source) (or source ""))))
  (cond [(regexp-match? #rx"^$|/private/norm-define[.]rkt$" file) (frame name "eval" 0)]
        [(regexp-match? #rx"/auger/racket/eval-names[.]rkt$" file) eval-frame]
        [else (frame name file (or line 0))]))

;; A frame, a builtin, or 'body for the top level of a module or of an eval'd form. Racket starts
;; the name of a nameless procedure with [ and escapes a real bracket with ].
(define (frame-of-code code)
  (define-values (name is-builtin? source line) (describe-code code))
  (cond [is-builtin? (builtin (or name "") "" 0)]
        [(not name) 'body]
        [(regexp-match? #rx"^[[]" name) (if source (make-frame "lambda" source line) eval-frame)]
        [else (make-frame (regexp-replace #rx"^]" name "") source line)]))

(define frames-of-codes (make-weak-hasheq))

;; Of Racket's own code, only the primitive that the program called last is kept.
(define (frames-of codes)
  (for/fold ([frames '()] [called #f] [caller #f] #:result (finish frames called))
            ([code (in-list codes)])
    (define found (hash-ref! frames-of-codes code (lambda () (frame-of-code code))))
    (cond [(builtin? found) (values frames (or called found) found)]
          [(frame? found) (values (cons found frames) #f found)]
          [(and (builtin? caller) (equal? (frame-name caller) "eval-one-top"))
           (values (cons eval-frame frames) #f found)]
          [else (values frames #f found)])))

(define scheduler-names #rx"^$|^[$[]|event|engine|metacontinuation|^call-with-values")

(define (finish frames called)
  (cond [(null? frames) (list runtime-frame)]
        [(and called (not (regexp-match? scheduler-names (frame-name called))))
         (reverse (cons called frames))]
        [else (reverse frames)]))

(define (context-frames thread)
  (for/fold ([frames '()]) ([entry (continuation-mark-set->context (continuation-marks thread))])
    (define place (cdr entry))
    (cons (make-frame (format "~a" (or (car entry) "lambda")) place (and place (srcloc-line place)))
          frames)))

;; Outermost first. The thread must not be the current one.
(define (thread-stack thread)
  (define codes (and thread-codes record-fields describe-code
                     (not (thread-dead? thread))
                     (thread-codes thread record-fields deepest)))
  (cond [(not codes) (context-frames thread)]
        [(< (length codes) deepest) (frames-of codes)]
        [else (cons (marker "[incomplete]") (frames-of codes))]))

;; custodian-managed-list would need a custodian above the program's, and there is none.
(define (threads-of custodian)
  (for*/fold ([threads '()]) ([field (in-list (if record-fields (record-fields custodian) '()))]
                              #:when (hash? field)
                              [managed (in-list (hash-keys field))])
    (cond [(thread? managed) (cons managed threads)]
          [(custodian? managed) (append (threads-of managed) threads)]
          [else threads])))
