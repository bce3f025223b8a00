from enero.cli.main import main

main()
