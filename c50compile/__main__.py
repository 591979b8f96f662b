from c50compile.cli.main import main

main()
