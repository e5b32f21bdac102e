from wheellock.cli.main import main

main()
