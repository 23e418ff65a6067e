department: operations
