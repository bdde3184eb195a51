format: jb-book
root: book/index
parts:
  - caption: The problem
    numbered: 1
    chapters:
      - file: book/chapters/01_task
      - file: book/chapters/02_judging
  - caption: The objective
    numbered: 1
    chapters:
      - file: book/chapters/03_elbo
      - file: book/chapters/04_surgery
  - caption: Content as a vector
    numbered: 1
    chapters:
      - file: book/chapters/05_bottleneck
      - file: book/chapters/06_density_ratio
      - file: book/chapters/07_embedding
      - file: book/chapters/08_relatives
        sections:
          - file: book/labs/embedding_on_yelp
  - caption: Content as a sentence with gaps
    numbered: 1
    chapters:
      - file: book/chapters/09_mask
      - file: book/chapters/10_infilling
        sections:
          - file: book/labs/prototype_on_yelp
  - caption: The evidence
    numbered: 1
    chapters:
      - file: book/chapters/11_probes
      - file: book/chapters/12_reproduction
  - caption: Beyond the paper
    numbered: 1
    chapters:
      - file: book/chapters/13_editor
      - file: book/chapters/14_own_corpus
      - file: book/chapters/15_back_translation
        sections:
          - file: book/labs/pretrained_models
      - file: book/chapters/16_field
  - caption: Appendices
    chapters:
      - file: book/back/kneser_ney
      - file: book/back/success
      - file: book/back/glossary
      - file: book/back/notation
      - file: book/back/equations
      - file: book/back/slips
      - file: book/back/misuse
      - file: book/back/projects
      - file: book/back/bibliography
  - caption: Manual
    chapters:
      - file: book/manual/install
      - file: book/manual/commands
      - file: book/manual/models
      - file: book/manual/training
        sections:
          - file: book/manual/adding_a_method
          - file: book/manual/speed
      - file: book/manual/editor
      - file: book/manual/pretrained
      - file: book/manual/data
      - file: book/manual/own_data
      - file: book/manual/scores
        sections:
          - file: book/manual/comparing
      - file: book/manual/protocol
      - file: book/manual/results
        sections:
          - file: book/manual/records
          - file: book/experiments/draw_tables
      - file: book/manual/reproduce
        sections:
          - file: book/experiments/fit_judge
          - file: book/experiments/train_system
          - file: book/experiments/colab_gpu
      - file: book/manual/teaching
        sections:
          - file: book/manual/teaching_week
          - file: book/manual/teaching_reference
          - file: book/manual/assignments
      - file: book/manual/ratings
      - file: book/manual/api
        sections:
          - file: book/manual/api/corpora
          - file: book/manual/api/text
          - file: book/manual/api/theory
          - file: book/manual/api/nn
          - file: book/manual/api/methods
          - file: book/manual/api/training
          - file: book/manual/api/metrics
          - file: book/manual/api/experiments
          - file: book/manual/api/display
      - file: book/manual/contributing
