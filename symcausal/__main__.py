from symcausal.cli.main import main

main()
