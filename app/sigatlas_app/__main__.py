from sigatlas_app.cli import main

main()
